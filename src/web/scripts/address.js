// Keeps a view's filters in its address, so that Back, a reload and a shared link all find them.

/**
 * An empty value removes its name from `query`.
 * @param {URLSearchParams} query
 * @param {Record<string, string>} changes
 */
export function remember(query, changes) {
  Object.entries(changes).forEach(([name, value]) => (value ? query.set(name, value) : query.delete(name)));
  history.replaceState(history.state, "", addressWith(query));
}

/**
 * The address of this view with another query.
 * @param {URLSearchParams} query
 * @param {Record<string, string>} changes
 */
export function addressWith(query, changes = {}, path = location.hash.split("?")[0] || "#/") {
  const given = Object.entries({ ...Object.fromEntries(query), ...changes }).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}
