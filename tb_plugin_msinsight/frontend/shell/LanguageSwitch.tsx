import { flushUrl } from "../state/url";
import { LANGUAGES, language, rememberLanguage } from "../strings/language";

const other = language === "en" ? "zh" : "en";

/** Reloads Insight's frame alone. The view comes back from the URL. */
function switchLanguage(): void {
  flushUrl();
  rememberLanguage(other);
  location.reload();
}

/** Named in the language that it leads to, for those who cannot read the present one. */
export function LanguageSwitch() {
  return (
    <button type="button" class="text-button shell-language" lang={other} onClick={switchLanguage}>
      {LANGUAGES[other]}
    </button>
  );
}
