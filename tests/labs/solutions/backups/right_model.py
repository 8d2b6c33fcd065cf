"""Send the whole state with every request. Clients' retries make up for lost messages."""

from mrlab.labs.backups import Message, Ready, Send, Value


class Copy(Message):
    view: int
    stamp: int
    text: str
    done: dict


class Copied(Message):
    view: int
    stamp: int


class Server:
    def __init__(self, name):
        self.name = name
        self.text = ""
        self.done = {}  # client -> the number of its last Add

    def on_view(self, monitor, view, now):
        self.view = view
        self.stamp = 0  # of the newest copy that was made, or taken, in this view
        self.copied = dict.fromkeys(view.backups, 0)
        self.waiting = []
        return self.copy() if view.primary == self.name else None

    def on_add(self, client, add, now):
        if self.view.primary == self.name and add.number > self.done.get(client, 0):
            self.done[client] = add.number
            self.text += add.letter
        return self.on_get(client, add, now)

    def on_get(self, client, request, now):
        if self.view.primary != self.name:
            return None
        copies = self.copy()
        self.waiting.append((self.stamp, Send(client, Value(request.number, self.text))))
        return copies + self.answers()

    def copy(self):
        self.stamp += 1
        copy = Copy(self.view.number, self.stamp, self.text, self.done)
        return [Send(backup, copy) for backup in self.view.backups]

    def on_copy(self, primary, copy, now):
        if copy.view != self.view.number:
            return None
        if copy.stamp > self.stamp:
            self.stamp, self.text, self.done = copy.stamp, copy.text, copy.done
        return Send(primary, Copied(copy.view, copy.stamp))

    def on_copied(self, backup, copied, now):
        if copied.view != self.view.number:
            return None
        was_ready = all(self.copied.values())
        self.copied[backup] = max(self.copied[backup], copied.stamp)
        is_news = all(self.copied.values()) and not was_ready
        return self.answers() + [Send("monitor", Ready(copied.view))] * is_news

    def answers(self):
        safe = min(self.copied.values(), default=self.stamp)
        due = [answer for stamp, answer in self.waiting if stamp <= safe]
        self.waiting = [(stamp, answer) for stamp, answer in self.waiting if stamp > safe]
        return due
