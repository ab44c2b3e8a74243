// The page's end of the beats (see page/pulse.py), the controls that are held, and the stop.

const SILENCE = 1500; // ms without news, after which the page says that it is old
const STOP_TIME = 2000; // ms in which a stop must be confirmed
const RETRY_TIME = 1000; // ms after which a stop that has failed is sent again
const OWED = `stop for ${location.pathname}`; // in sessionStorage, since a page reloads itself after a broken connection
const HOLD_KEYS = [" ", "Enter"];

let stops = 0; // that were sent; only the answer to the latest counts
let timer;

// It is sent again and again, until it is confirmed.
async function stop() {
  const banner = document.querySelector(".unstopped");
  const warn = (why) => (banner.textContent = `The stop is NOT confirmed: cut the power if need be. ${why} This page keeps trying.`);
  const own = ++stops;
  const answering = fetch("stop", { method: "POST", keepalive: true })
    .then((answer) => (answer.ok ? null : answer.text()))
    .catch(() => "The console cannot be reached.");
  sessionStorage[OWED] = "yes";
  clearTimeout(timer);
  if (!banner.textContent) timer = setTimeout(warn, STOP_TIME, "There is no answer.");
  const problem = await answering;
  if (own !== stops) return;
  clearTimeout(timer);
  if (problem === null) {
    sessionStorage.removeItem(OWED);
    banner.textContent = "";
  } else {
    warn(problem);
    timer = setTimeout(stop, RETRY_TIME);
  }
}

export default {
  template: "<i hidden></i>",
  emits: ["answer", "stop"],
  mounted() {
    window.beat = 0;
    this.presses = 0;
    this.held = null;
    const on = (kinds, handler) => kinds.split(" ").forEach((kind) => window.addEventListener(kind, handler, true));
    const controlOf = (event) => event.target.closest?.("[data-control]");
    const stopButton = document.querySelector(".stop");
    const halt = () => {
      this.release();
      stop();
      if (window.socket?.connected) this.$emit("stop"); // a request may have to wait behind those for meshes
    };

    const meansStop = (event) => stopButton && (event.key ? event.key === "Escape" : event.target.closest?.(".stop"));
    let wasPressed = false;
    on("keydown pointerdown", (event) => {
      wasPressed = meansStop(event);
      if (wasPressed && !event.repeat) halt();
    });
    // While a list is open, the browser keeps the press of a key or a button to itself, and passes on only its end.
    on("keyup pointerup", (event) => {
      if (!meansStop(event)) return;
      if (!wasPressed) halt();
      wasPressed = false;
    });
    on("click", (event) => event.detail === 0 && meansStop(event) && halt()); // by a key

    on("pointerdown", (event) => {
      this.release();
      if (event.button === 0 && event.isPrimary) this.press(controlOf(event), event);
    });
    on("keydown", (event) => {
      if (HOLD_KEYS.includes(event.key) && controlOf(event)) {
        event.preventDefault();
        if (!event.repeat) this.press(controlOf(event), event);
      } else {
        this.release(); // a shortcut may take the key's release away from the page
        if (event.key === "Enter" && event.repeat) event.preventDefault(); // or it would click again and again
      }
    });
    on("pointerup pointercancel keyup pagehide offline", () => this.release());
    on("blur", (event) => (event.target === window || event.target === this.held) && this.release());
    on("pointermove", (event) => {
      if (!this.held || event.pointerId !== this.pointer) return;
      // While another of its buttons is down, a mouse gives no pointerup.
      if (event.buttons !== 1 || document.elementFromPoint(event.clientX, event.clientY) !== this.held) this.release();
    });
    on("contextmenu", (event) => (controlOf(event) ? event.preventDefault() : this.release()));
    on("visibilitychange", () => (document.hidden ? this.release() : this.answer()));
    this.watch();
    if (sessionStorage[OWED]) stop();
  },
  methods: {
    beat(time, isCurrent) {
      window.beat = time;
      if (isCurrent) this.watch();
      if (this.held && !(document.hasFocus() && this.held.offsetParent)) this.release();
      else if (!document.hidden) this.answer();
    },
    watch() {
      document.body.classList.remove("silent");
      clearTimeout(this.silence);
      this.silence = setTimeout(() => {
        document.body.classList.add("silent");
        this.release();
      }, SILENCE);
    },
    press(control, event) {
      this.release();
      if (!control || event.metaKey || event.ctrlKey || event.altKey) return;
      this.pointer = event.pointerId;
      control.focus();
      this.held = control;
      this.presses += 1;
      control.toggleAttribute("data-held", true);
      this.answer();
    },
    release() {
      if (!this.held) return;
      this.held.toggleAttribute("data-held", false);
      this.held = null;
      this.answer();
    },
    answer() {
      if (window.socket?.connected) {
        this.$emit("answer", window.beat, this.held ? this.presses : 0, Number(this.held?.dataset.control ?? 0));
      }
    },
  },
};
