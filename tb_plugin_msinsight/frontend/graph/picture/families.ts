/** The few kinds of item that get a colour each. */
import { type Item, isGroup } from "../../api/graph";

/** A family, its colour's number in the palette, and its types. The first match counts. */
const FAMILIES = [
  ["loss", 6, /loss|entropy/i],
  ["convolution", 0, /conv(?!ert)/i],
  ["normalization", 3, /(batch|layer|group|instance|rms|l2)_?norm|^lrn/i],
  ["pooling", 2, /pool/i],
  ["dense", 4, /dense|linear|matmul|gemm|addmm|\bb?mm$|einsum|embedding|attention|lstm|gru|rnn/i],
  ["activation", 1, /[rgsc]elu|\belu|silu|sigmoid|tanh|softmax|softplus|swish|mish/i],
  [
    "shape",
    7,
    /reshape|flatten|transpose|permute|concat|squeeze|slice|split|expand|\b(view|cat|t)$/i,
  ],
] as const;
const OTHERS = [
  ["data", 5],
  ["other", 8],
] as const;

export type Family = (typeof FAMILIES | typeof OTHERS)[number][0];

/** In the order of the legend. */
export const FAMILY_COLORS = new Map<Family, number>(
  [...FAMILIES, ...OTHERS].map(([family, color]) => [family, color]),
);

/** A scope this small is one layer, such as a convolution with its bias. */
const LAYER_OPERATORS = 12;

export function familyOf(item: Item): Family {
  if (!isGroup(item) && item.kind !== "operator") return item.kind === "missing" ? "other" : "data";
  const layer = !isGroup(item) || (item.kind === "scope" && item.operators <= LAYER_OPERATORS);
  const found = layer ? FAMILIES.find(([, , types]) => types.test(item.type)) : undefined;
  return found?.[0] ?? "other";
}
