// Addresses such as #/review?camera=door, so that Back, reload and bookmarks work.

export function address(view, params = {}) {
  const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value)));
  return `#/${view}${query && "?"}${query}`;
}

export function go(view, params) {
  location.hash = address(view, params);
}

/** Notes a view's filters in the address, without drawing it again. */
export function remember(params) {
  history.replaceState(null, "", address(current().view, params));
}

export function current() {
  const [view, query] = location.hash.slice(2).split("?");
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}
