// The dialog with the findings of `gvctl check`.
import { call, change } from "./api.js";
import { $, attempt, element, row, sentence, setText, toast } from "./dom.js";

export async function showCheck() {
  toast("Checking. Keep the specimen still.");
  const { figures, advice, recommended } = await call("check");
  $("findings-figures").replaceChildren(...figures.map(({ label, text }) => row(sentence(label), text)));
  $("findings-advice").replaceChildren(
    ...(advice.length ? advice : ["Nothing needs changing."]).map((text) => element("li", {}, text)),
  );
  $("adopt").hidden = !recommended;
  const subset = recommended?.keep_auto ? "auto" : recommended?.subset;
  setText($("adopt"), `Use subset ${subset} and step ${recommended?.step}`);
  $("adopt").onclick = () => {
    $("findings").close();
    attempt(() => change({ "correlation.subset": subset, "correlation.step": recommended.step }));
  };
  $("findings").showModal();
}
