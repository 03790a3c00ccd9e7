// Server streams, all on one WebSocket. Each is opened again whenever it breaks.

const RETRY_MS = 1000;

const open = new Map(); // By id: the function that takes a stream's frames.
let socket = null;
let lastId = 0;

/**
 * Follows a stream until `signal` aborts. `request()` is asked at each opening, so that it can
 * resume. With `latest`, what comes while `onMessage` is busy is dropped.
 */
export function follow(method, { request, onMessage, onBreak, signal, latest = false }) {
  let id, retry;

  async function take({ message, failure }) {
    if (message) {
      await onMessage(message);
      if (latest) send({ id, ready: true });
      return;
    }
    open.delete(id);
    retry = setTimeout(start, RETRY_MS);
    onBreak(failure);
    // The socket keeps the session that it opened with, and the browser may hold a newer one.
    if (failure?.code === "UNAUTHENTICATED") hangUp();
  }

  function start() {
    if (!socket) connect();
    id = ++lastId;
    open.set(id, take);
    const order = { id, method, request: request(), latest };
    if (socket.readyState === WebSocket.OPEN) send(order);
    else socket.addEventListener("open", () => open.has(order.id) && send(order));
  }

  signal.addEventListener("abort", () => {
    clearTimeout(retry);
    if (open.delete(id)) send({ id });
  });
  if (!signal.aborted) start();
}

/** Gives the socket up without waiting for it, since one on a dead link can look open for long. */
export function hangUp() {
  if (!socket) return;
  socket.onclose = socket.onmessage = null;
  socket.close();
  socket = null;
  for (const take of [...open.values()]) take({});
}

function connect() {
  socket = new WebSocket(new URL("streams", location.href).href.replace("http", "ws"));
  socket.onclose = hangUp;
  socket.onmessage = ({ data }) => {
    const frame = JSON.parse(data);
    open.get(frame.id)?.(frame);
  };
}

function send(order) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(order));
}
