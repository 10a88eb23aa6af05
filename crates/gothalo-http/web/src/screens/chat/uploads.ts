// Photos and files that have been uploaded, and wait for the message that they go with. See docs/machine.md.

import { signal } from "@preact/signals";
import type { Machine } from "../../state/machine";
import { perPane } from "../../state/per-pane";
import { sentence, toastError } from "../../ui/toast";

export interface Upload {
  name: string;
  path: string;
}

export const ACCEPTED = "image/png,image/jpeg,image/gif,image/webp,.pdf,.docx,.pptx";
/** The bridge's limits, checked here so that nobody waits for a refusal. */
const MAX_MIB = { "/image": 10, "/file": 25 };
/** For one message. The bridge keeps 40 of each kind. */
const MAX_FILES = 10;
const UPLOAD_MS = 10 * 60_000;

export const uploads = perPane<Upload[]>("uploads");
export const uploading = signal<{ machine: Machine; pane: string; file: File }[]>([]);

export async function upload(machine: Machine, pane: string, files: File[]) {
  if (files.length + (uploads.get(machine, pane)?.length ?? 0) > MAX_FILES) {
    return toastError(`a message takes up to ${MAX_FILES} files`);
  }
  uploading.value = [...uploading.value, ...files.map((file) => ({ machine, pane, file }))];
  for (const file of files) {
    const route = file.type.startsWith("image/") ? "/image" : "/file";
    try {
      if (file.size > MAX_MIB[route] * 2 ** 20) throw new Error(`it is over ${MAX_MIB[route]} MiB`);
      const { path } = await machine.post<{ path: string }>(route, file, { query: { pane }, timeoutMs: UPLOAD_MS });
      const others = uploads.get(machine, pane)?.filter((other) => other.path !== path) ?? [];
      uploads.set(machine, pane, [...others, { name: file.name, path }]);
    } catch (error) {
      toastError(`Could not attach ${file.name}. ${sentence(error)}`);
    }
    uploading.value = uploading.value.filter((other) => other.file !== file);
  }
}
