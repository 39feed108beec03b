// Banners for whatever the user must not miss.
import { $, element, sentence } from "./dom.js";

const PROBLEMS = {
  closed: "gvctl view has ended.",
  denied: "Not allowed.",
  silent: "The daemon is not answering.",
};

export const problemBanner = (problem, otherwise) => [
  "error",
  PROBLEMS[problem.code] ?? otherwise,
  problem.message,
];

let shown;

// Each is [class, headline, detail].
export function showBanners(list) {
  if (JSON.stringify(list) === shown) return;
  shown = JSON.stringify(list);
  $("banners").replaceChildren(
    ...list.map(([className, headline, detail]) =>
      element("p", { className }, element("b", {}, headline), sentence(detail ?? "")),
    ),
  );
}
