// Bundles the page into tb_plugin_msinsight/static/. Each output is renamed into place, so a
// running server or a second build never sees half a file.
import { mkdir, rename, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Output name to source. A worker is one more line. */
const entryPoints = {
  index: here("index.tsx"),
  layout: here("graph/picture/layout/worker.ts"),
};
const outdir = here("../static");

/** A report is a file on its own, with no TensorBoard whose address could hold its state. */
const standalone = {
  name: "standalone",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^(\.|.*\/state)\/hash$/ }, () => ({
      path: here("report/hash.ts"),
    })),
};

const bundle = (options) =>
  build({
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    jsx: "automatic",
    jsxImportSource: "preact",
    write: false,
    ...options,
  });

const results = await Promise.all([
  bundle({ entryPoints }),
  bundle({ entryPoints: { report: here("report/index.tsx") }, plugins: [standalone] }),
]).catch(() => process.exit(1)); // esbuild has already printed the errors.

await mkdir(outdir, { recursive: true });
for (const { path, contents } of results.flatMap((result) => result.outputFiles)) {
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, contents);
  await rename(draft, path);
}
