"""Every request, an enquiry too, goes by way of the backup, which gives the answer."""

from mrlab.labs.bank import Balance, Message, Send


class Copy(Message):
    last: int
    balance: int
    client: str
    number: int


class Bank:
    def __init__(self, name):
        self.name, self.balance, self.last = name, 0, 0

    def on_view(self, monitor, view, now):
        self.view = view

    def on_deposit(self, client, deposit, now):
        if self.view.primary == self.name and deposit.number > self.last:
            self.last, self.balance = deposit.number, self.balance + deposit.amount
        return self.on_enquiry(client, deposit, now)

    def on_enquiry(self, client, request, now):
        if self.view.primary != self.name:
            return None
        if not self.view.backups:
            return Send(client, Balance(request.number, self.balance))
        return Send(self.view.backups[0], Copy(self.last, self.balance, client, request.number))

    def on_copy(self, primary, copy, now):
        if primary != self.view.primary:
            return None
        if copy.last > self.last:
            self.last, self.balance = copy.last, copy.balance
        return Send(copy.client, Balance(copy.number, self.balance))
