// The inbox. Its modules meet through events on the document:
//
//   opened                        another conversation, or none, is on the screen
//   list-changed, thread-changed  that part must be drawn again
//   list-replaced                 the list is for other filters now
//   redrawing, redrawn            just before and after any part is drawn again
//   drafted, outbox-changed       what this browser stores has changed
//   write                         the focus belongs in the composer
//   sent, stale                   the user sent something, or acted on an outdated page
//   template-needed               the server wants a template for an entry of the outbox
//   dialog-submitted              the server's dialog is to be posted

import "./clock.js";
import "./saved_replies.js"; // Before the composer, so that it sees Enter first
import "./composer.js";
import "./sending.js";
import "./outbox_view.js";
import "./list.js";
import "./bulk.js";
import "./thread.js";
import "./live.js";
import "./shortcuts.js";
import { announceOpened } from "./navigation.js";

announceOpened({});
