import { signal } from "@preact/signals";

/** TensorBoard's theme. When it changes, the CSS variables already have their new values. */
export const dark = signal(false);

/** The present value of a CSS variable such as "--text", for drawing on a canvas. */
export function themeColor(variable: string): string {
  dark.value; // Read so that the caller runs again when the theme changes.
  return getComputedStyle(document.documentElement).getPropertyValue(variable).trim();
}

/** An iframe does not inherit the theme, so watch the class that TensorBoard sets. */
export function followTheme(): void {
  const update = () => {
    const isDark = parent.document.body.classList.contains("dark-mode");
    document.documentElement.classList.toggle("dark", isDark);
    dark.value = isDark;
  };
  update();
  new MutationObserver(update).observe(parent.document.body, { attributeFilter: ["class"] });
}
