// A curl line for an operation of the OpenAPI document.

/** @param {string} word */
const shellQuoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * The path's parameters and the key are left to shell variables.
 * @param {string} method
 * @param {string} path
 * @param {{mediaType: string, example: unknown} | undefined} body
 */
export function curlLine(method, path, body) {
  const address =
    new URL(".", location.href).href + path.slice(1).replaceAll(/\{(\w+)\}/g, (_, name) => `$${name.toUpperCase()}`);
  const parts = [`curl ${method === "get" ? "" : `-X ${method.toUpperCase()} `}"${address}"`];
  if (path.startsWith("/v1/")) parts.push('-H "Authorization: Bearer $KEY"');
  if (body?.mediaType === "multipart/form-data") parts.push("-F file=@batch.csv");
  else if (body) {
    const data = body.example === undefined ? "@body.json" : shellQuoted(JSON.stringify(body.example));
    parts.push(`-H 'Content-Type: ${body.mediaType}'`, `--data-binary ${data}`);
  }
  return parts.join(" \\\n  ");
}
