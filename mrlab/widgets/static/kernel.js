// What a view has of Python: the widget's state, and a way to send to it while its kernel lives.

const PATIENCE = 1500; // milliseconds, for the kernel to say that it has heard
const GONE = ["restarting", "autorestarting", "terminating", "dead"];

// By id, for the copies of this script that saved outputs carry. See bundle.py.
const kernels = (globalThis.mrlabKernels ??= new Map());

/** Whether this is a page of `mrlab site`, where no kernel will ever come. */
export const onSite = document.body.classList.contains("mr-site");

/** Stands in for anywidget's model where there is no Python. */
export const noKernel = (state) => ({ offline: true, get: (name) => state[name], on() {}, off() {}, send() {} });

export class Kernel extends EventTarget {
  offline = false;
  #model;
  #unheard = 0;
  #timer;

  constructor(model) {
    super();
    this.#model = model;
    const end = () => this.end();
    model.on("msg:custom", () => this.#heard());
    model.on("comm:close", end);
    // Only JupyterLab and Notebook 7 have these. Elsewhere, silence is the only sign.
    this.connection = model.widget_manager?.kernel;
    this.connection?.statusChanged?.connect((_, status) => GONE.includes(status) && end());
    this.connection?.disposed?.connect(end);
  }

  get = (name) => this.#model.get(name);
  on = (event, act) => this.#model.on(event, act);
  off = (event, act) => this.#model.off(event, act);

  send(message) {
    this.#model.send(message);
    if (this.#unheard++ === 0) this.#timer = setTimeout(() => this.#say(this.#excuse()), PATIENCE);
  }

  end() {
    if (this.offline) return;
    this.offline = true;
    clearTimeout(this.#timer);
    this.dispatchEvent(new Event("end"));
  }

  #heard() {
    this.#unheard = Math.max(0, this.#unheard - 1);
    if (this.#unheard) return;
    clearTimeout(this.#timer);
    this.#say("");
  }

  #excuse() {
    if (this.connection?.connectionStatus === "connected") {
      return "The kernel is busy. It will do this when the running cell ends, or is interrupted.";
    }
    return "The kernel does not answer. If no cell is running, run this cell again.";
  }

  #say(text) {
    this.dispatchEvent(new CustomEvent("say", { detail: text }));
  }
}

/** anywidget calls this for each widget that a kernel has, whether or not it is on show. */
export function initialize({ model }) {
  const [id, kernel] = [model.get("_id"), new Kernel(model)];
  kernels.set(id, kernel);
  kernel.addEventListener("end", () => kernels.get(id) === kernel && kernels.delete(id));
  dispatchEvent(new Event(`mrlab-${id}`));
  return () => kernel.end();
}

export const kernelOf = (id) => kernels.get(id);
