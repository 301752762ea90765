const [title, state, wheel, picture, keys] = ["title", "state", "wheel", "picture", "keys"].map(
  (id) => document.getElementById(id),
);
const BUTTONS = ["left", "middle", "right"];
const NOT_PRESSED = /^(Shift|Control|Alt|AltGraph|Meta|CapsLock|NumLock|Dead|Process|Unidentified)$/;
const PIXELS_PER_NOTCH = 100;
const MOST_NOTCHES = 30;
const AGAIN = "Open it again from Sweepspace.";

let yours = false;
let watching = new AbortController();
let sending = Promise.resolve();
let unsent = [];
let scrolled = 0;

const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));

function post(path, options = {}, token = sessionStorage.pass) {
  return fetch(path, { method: "POST", headers: { Authorization: `Bearer ${token}` }, ...options });
}

function say(text, isOpen = false, isYours = false) {
  const gained = isYours && !yours;
  yours = isYours;
  state.textContent = text;
  wheel.textContent = yours ? "Hand back" : "Take control";
  wheel.hidden = !isOpen;
  if (!isOpen) picture.hidden = true;
  keys.disabled = !yours;
  document.body.classList.toggle("yours", yours);
  if (gained) keys.focus();
}

function show(news) {
  if (news.jpeg) {
    picture.src = `data:image/jpeg;base64,${news.jpeg}`;
    picture.hidden = false;
    post("seen").catch(() => {});
    return;
  }
  title.textContent = news.title;
  document.title = `${news.title}: Its screen`;
  if (!news.open) say("It has no browser or computer open.");
  else if (!news.yours) say("The bot has control.", true);
  else say("You have control, and the bot waits. Nothing is logged. Shift+Esc leaves.", true, true);
}

async function readLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    lines.forEach((line) => show(JSON.parse(line)));
  }
}

// A hidden tab hangs up, so that the screen costs nothing.
async function watch() {
  watching.abort();
  const { signal } = (watching = new AbortController());
  while (!document.hidden && !signal.aborted) {
    try {
      const response = await post("watch", { signal });
      if (!response.ok) return say(`${await response.text()} ${AGAIN}`);
      await readLines(response);
      await pause(100);
    } catch {
      if (signal.aborted) return;
      say("Sweepspace does not answer. Trying again.");
      await pause(2000);
    }
  }
}

async function enter() {
  const ticket = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  const response = ticket && (await post("enter", {}, ticket));
  if (response.ok) sessionStorage.pass = await response.text();
  watch();
}

// One request at a time, or keys would overtake each other, and Hand back the last of them.
function inTurn(request) {
  sending = sending
    .then(request)
    .then(async (response) => response.ok || (state.textContent = await response.text()))
    .catch(() => (state.textContent = "Your last input did not arrive."));
}

function send(event) {
  if (!yours) return;
  if (event.what === "move" && unsent.at(-1)?.what === "move") unsent[unsent.length - 1] = event;
  else if (unsent.push(event) === 1)
    inTurn(() => post("input", { body: JSON.stringify({ events: unsent.splice(0) }) }));
}

function place(event) {
  const box = picture.getBoundingClientRect();
  const within = (part) => Math.min(Math.max(part, 0), 1);
  return {
    x: within((event.clientX - box.left) / box.width),
    y: within((event.clientY - box.top) / box.height),
  };
}

function sendTyped(event) {
  if (event.isComposing || !keys.value) return;
  send({ text: keys.value });
  keys.value = "";
}

keys.addEventListener("input", sendTyped);
keys.addEventListener("compositionend", sendTyped);
keys.addEventListener("keydown", (event) => {
  // Cmd stands for Ctrl. AltGr comes as Ctrl with Alt on Windows, and Option types on a Mac.
  const control = (event.ctrlKey && !event.altKey) || event.metaKey;
  const types = [...event.key].length === 1 && !control;
  const pastes = control ? event.code === "KeyV" : event.shiftKey && event.key === "Insert";
  if (types || pastes || event.isComposing || NOT_PRESSED.test(event.key)) return;
  event.preventDefault();
  if (event.shiftKey && event.key === "Escape") return wheel.focus();
  const held = [control && "Control", event.altKey && "Alt", event.shiftKey && "Shift"];
  send({ key: [...held.filter(Boolean), event.key].join("+") });
});

for (const what of ["move", "down", "up"]) {
  picture.addEventListener(`pointer${what}`, (event) => {
    if (what === "down") picture.setPointerCapture(event.pointerId);
    send({ what, ...place(event), button: BUTTONS[event.button] ?? "left" });
  });
}
picture.addEventListener("mousedown", (event) => {
  event.preventDefault();
  keys.focus();
});
picture.addEventListener("contextmenu", (event) => yours && event.preventDefault());
picture.addEventListener("wheel", (event) => {
  if (!yours) return;
  event.preventDefault();
  scrolled += event.deltaY / (event.deltaMode ? 3 : PIXELS_PER_NOTCH);
  const notches = Math.max(-MOST_NOTCHES, Math.min(Math.trunc(scrolled), MOST_NOTCHES));
  scrolled %= 1;
  if (notches) send({ ...place(event), notches });
});

wheel.addEventListener("click", () => {
  const path = yours ? "hand-back" : "take";
  inTurn(() => post(path));
});
document.addEventListener("visibilitychange", watch);
addEventListener("hashchange", enter);
enter();
