// The server acts once on a double click. But the browser would drop the first answer, which may hold a new
// key or a session's cookie, so the second click is ignored.
let submittedAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.timeStamp - submittedAt < 2000) return event.preventDefault();
  submittedAt = event.timeStamp;
});
