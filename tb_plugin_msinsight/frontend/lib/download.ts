/** Saves what `url` serves. Without `filename`, the server's name for it is used. */
export function downloadUrl(url: string, filename = ""): void {
  const link = document.createElement("a");
  link.href = url;
  link.download = filename.replace(/[\\/:*?"<>|]/g, "_");
  link.click();
}

/** Saves data that the page made. `filename` may hold users' text. */
export function downloadBlob(blob: Blob, filename: string): void {
  const url = URL.createObjectURL(blob);
  downloadUrl(url, filename);
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
