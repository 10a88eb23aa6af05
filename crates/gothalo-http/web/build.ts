// Builds the app into dist/, or into the directory given as the argument. The same sources give the same bytes.

import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { type BuildOptions, build } from "esbuild";

const out = resolve(process.argv[2] ?? "dist");
const common = {
  bundle: true,
  minify: true,
  write: false,
  metafile: true,
  outdir: "dist",
  target: ["es2022", "safari16"],
} satisfies BuildOptions;
const files = new Map<string, Uint8Array | string>();

const app = await build({
  ...common,
  entryPoints: ["src/main.tsx"],
  format: "esm",
  splitting: true,
  entryNames: "assets/[name]-[hash]",
  chunkNames: "assets/[name]-[hash]",
});
const outputs = app.metafile.outputs;
const [script, main] = Object.entries(outputs).find(([, output]) => output.entryPoint === "src/main.tsx") ?? [];
if (!script || !main?.cssBundle) throw new Error("esbuild gave no entry point");
const inDist = (path: string) => relative("dist", path);
const style = inDist(main.cssBundle);
for (const file of app.outputFiles) {
  // The entry point's style sheet already holds those of the screens that load on demand.
  if (file.path.endsWith(".js") || inDist(file.path) === style) files.set(inDist(file.path), file.contents);
}

for (const entry of readdirSync("public", { recursive: true, withFileTypes: true })) {
  const path = join(entry.parentPath, entry.name);
  if (entry.isFile() && !entry.name.startsWith(".")) files.set(relative("public", path), readFileSync(path));
}

const needed = main.imports.filter((chunk) => chunk.kind === "import-statement").map((chunk) => inDist(chunk.path));
const tags = [
  `<link rel="stylesheet" href="${style}">`,
  ...needed.map((path) => `<link rel="modulepreload" href="${path}">`),
  `<script type="module" src="${inDist(script)}"></script>`,
];
files.set("index.html", readFileSync("public/index.html", "utf8").replace("<!-- assets -->", tags.join("\n")));

const version = createHash("sha256");
const names = [...files.keys()].sort();
for (const name of names) version.update(name).update(files.get(name) ?? "");
const workers = await build({
  ...common,
  entryPoints: ["src/workers/sw.ts", "src/workers/push.ts"],
  define: {
    VERSION: JSON.stringify(version.digest("hex").slice(0, 12)),
    FIRST_LOAD: JSON.stringify([style, inDist(script), ...needed]),
  },
});
for (const file of workers.outputFiles) files.set(inDist(file.path), file.contents);

rmSync(join(out, "assets"), { recursive: true, force: true });
for (const [name, contents] of files) {
  mkdirSync(dirname(join(out, name)), { recursive: true });
  writeFileSync(join(out, name), contents);
}
