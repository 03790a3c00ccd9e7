// The console's sounds. They loop in the audio engine, so a tab in the background keeps its pace.

const RATE = 8000;
const NOTE_SECONDS = 0.3;

const context = new AudioContext();

/** Each is a function that turns its sound on or off. */
export const soundAlert = loop([880, 660], 2);
export const soundFault = loop([440, 440, 440], 4);

// A browser keeps a page silent until someone has pressed something on it.
for (const gesture of ["click", "keydown"]) addEventListener(gesture, () => context.resume());

/** Calls `listener` with whether the browser lets the page sound, now and at each change. */
export function watchAudible(listener) {
  const tell = () => listener(context.state === "running");
  context.addEventListener("statechange", tell);
  tell();
}

function loop(pitches, seconds) {
  const buffer = chime(pitches, seconds);
  let playing = null;
  return (on) => {
    if (on === Boolean(playing)) return;
    playing?.stop();
    playing = on ? new AudioBufferSourceNode(context, { buffer, loop: true }) : null;
    playing?.connect(context.destination);
    playing?.start();
  };
}

/** The notes, and then silence until `seconds` are up. */
function chime(pitches, seconds) {
  const buffer = new AudioBuffer({ length: seconds * RATE, sampleRate: RATE });
  const samples = buffer.getChannelData(0);
  const length = NOTE_SECONDS * RATE;
  pitches.forEach((pitch, note) => {
    for (let at = 0; at < length; at++) {
      const swell = Math.sin((Math.PI * at) / length);
      samples[note * length + at] = 0.6 * swell * Math.sin((2 * Math.PI * pitch * at) / RATE);
    }
  });
  return buffer;
}
