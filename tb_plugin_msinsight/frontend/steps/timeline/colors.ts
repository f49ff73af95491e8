/** Pale boxes with dark text, or deep ones with white: any hue is readable on either. */
import type { Role } from "../../api/timeline";

/** These keep one hue, so that waiting stands out. The others take theirs from the name. */
const HUES: Partial<Record<Role, number>> = { communication: 30, loader: 355, copy: 52 };
const GREY: readonly Role[] = ["step", "other"];

export function colorOf(name: string, role: Role, dark: boolean): string {
  if (GREY.includes(role)) return dark ? "#5f6670" : "#ccd2da";
  const fixed = HUES[role];
  if (fixed !== undefined) return dark ? `hsl(${fixed} 75% 30%)` : `hsl(${fixed} 95% 70%)`;
  let hash = 0;
  // Digits are left out, so that `layer1` and `layer2` look alike.
  for (const letter of name.replace(/\d/g, "")) {
    hash = Math.imul(hash ^ letter.charCodeAt(0), 0x01000193) >>> 0;
  }
  const hue = 85 + (hash % 225);
  return dark
    ? `hsl(${hue} 40% ${hue > 200 ? 47 : 35}%)`
    : `hsl(${hue} 52% ${hue > 200 ? 78 : 68}%)`;
}
