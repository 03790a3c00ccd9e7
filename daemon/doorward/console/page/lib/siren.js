// The alarm's sound. It loops in the audio engine, so a tab in the background keeps its pace.

const RATE = 8000;
const PERIOD = 2; // Seconds: two notes, and a rest.
const NOTES = [880, 660];
const NOTE_SECONDS = 0.3;

const context = new AudioContext();
let playing = null;

// A browser keeps a page silent until someone has pressed something on it.
for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => context.resume());

/** Calls `listener` with whether the browser lets the page sound, now and at each change. */
export function watchAudible(listener) {
  const tell = () => listener(context.state === "running");
  context.addEventListener("statechange", tell);
  tell();
}

export function sound(on) {
  if (on === Boolean(playing)) return;
  playing?.stop();
  playing = on ? new AudioBufferSourceNode(context, { buffer: chime(), loop: true }) : null;
  playing?.connect(context.destination);
  playing?.start();
}

function chime() {
  const buffer = new AudioBuffer({ length: PERIOD * RATE, sampleRate: RATE });
  const samples = buffer.getChannelData(0);
  const length = NOTE_SECONDS * RATE;
  NOTES.forEach((pitch, note) => {
    for (let at = 0; at < length; at++) {
      const swell = Math.sin((Math.PI * at) / length);
      samples[note * length + at] = 0.6 * swell * Math.sin((2 * Math.PI * pitch * at) / RATE);
    }
  });
  return buffer;
}
