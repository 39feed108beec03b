// Pulls reduced images and fields. The next is asked for only when the last has been taken in.
import { call, repeat, sleep } from "./api.js";
import { Field } from "./field.js";
import { messages, paint } from "./messages.js";
import { state, update } from "./state.js";
import { visibleView } from "./viewport.js";

const id = crypto.randomUUID().slice(0, 8);

async function pull() {
  if (!state.view || !state.status?.image?.width || document.hidden) return sleep(100);
  const buffer = await call("preview", { id, view: [...visibleView(), state.layer].join() }).catch(
    (error) => {
      update({ previewProblem: error.message });
      throw error;
    },
  );
  if (state.previewProblem && buffer.byteLength) update({ previewProblem: null });
  for (const message of messages(buffer))
    update(message.part === "field" ? { field: new Field(message) } : { image: paint(message) });
}

repeat(pull, 0);
