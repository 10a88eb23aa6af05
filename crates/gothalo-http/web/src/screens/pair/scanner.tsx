// Reads a pairing QR from the camera, or from a photo where the browser gives no camera.

import { Camera } from "lucide";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Invitation, readInvitation } from "../../state/pairing";
import { Button } from "../../ui/button";
import { Sheet } from "../../ui/sheet";

/** Pixels on the longer side of what is searched. More is slower, and finds no more. */
const SIDE = 1000;
const FRAME_GAP_MS = 150;

async function decode(picture: CanvasImageSource, width: number, height: number): Promise<string | undefined> {
  const { default: jsQR } = await import("jsqr");
  const scale = Math.min(1, SIDE / Math.max(width, height));
  const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
  const context = Object.assign(document.createElement("canvas"), size).getContext("2d", { willReadFrequently: true });
  if (!context || !size.width) return undefined;
  context.drawImage(picture, 0, 0, size.width, size.height);
  return jsQR(context.getImageData(0, 0, size.width, size.height).data, size.width, size.height)?.data;
}

export function Scanner({ onScan, onClose }: { onScan(invitation: Invitation): void; onClose(): void }) {
  const video = useRef<HTMLVideoElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [noCamera, setNoCamera] = useState(navigator.mediaDevices ? "" : "Without HTTPS the app gets no live camera.");
  const [problem, setProblem] = useState("");
  const found = (text: string) => {
    const invitation = readInvitation(text);
    if (invitation) onScan(invitation);
    else setProblem("That is not one of gothalo’s codes.");
    return Boolean(invitation);
  };

  useEffect(() => {
    const view = video.current;
    if (!view) return;
    let open = true;
    const camera = navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } });
    const watch = async (stream: MediaStream) => {
      view.srcObject = stream;
      while (open) {
        const text = await decode(view, view.videoWidth, view.videoHeight);
        if (open && text && found(text)) return;
        await new Promise((resolve) => setTimeout(resolve, FRAME_GAP_MS));
      }
    };
    camera.then(watch).catch(() => setNoCamera("The camera is not available, or was not allowed."));
    return () => {
      open = false;
      const stop = (stream: MediaStream) => {
        for (const track of stream.getTracks()) track.stop();
      };
      camera.then(stop, () => undefined);
    };
  }, []);

  const photographed = async ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    const file = input.files?.[0];
    if (!file) return;
    const text = await createImageBitmap(file)
      .then((photo) => decode(photo, photo.width, photo.height))
      .catch(() => undefined);
    input.value = "";
    if (text) found(text);
    else setProblem("No code was found in that photo. Try closer, or type the code.");
  };
  return (
    <Sheet title="Scan the code" onClose={onClose}>
      {noCamera ? <p class="muted">{noCamera}</p> : <video ref={video} class="camera" autoplay muted playsInline />}
      {problem && (
        <p class="notice failed" role="alert">
          {problem}
        </p>
      )}
      <input ref={picker} type="file" accept="image/*" capture="environment" hidden onChange={photographed} />
      <Button kind={noCamera ? "primary" : "plain"} icon={Camera} onClick={() => picker.current?.click()}>
        Take a photo of it
      </Button>
    </Sheet>
  );
}
