async function call(path, options) {
  const response = await fetch(`/sandbox/${path}`, options);
  const data = await response.json();
  if (!response.ok) throw new Error(data.error);
  return data;
}

export const get = (path, query) => call(`${path}?${new URLSearchParams(query)}`);
export const post = (path, fields) => call(path, { method: "POST", body: JSON.stringify(fields) });
export const remove = (path) => call(path, { method: "DELETE" });
export const upload = (file) => call("media", { method: "POST", body: file });
