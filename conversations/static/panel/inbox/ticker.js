// A worker's timer keeps its pace in a background tab, where the page's own slows to one a minute.
setInterval(() => postMessage(null), 1000);
