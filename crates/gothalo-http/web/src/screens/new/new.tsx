export function NewWork() {
  return null;
}
