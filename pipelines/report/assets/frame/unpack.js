// Reading the data that is embedded in the page. packing.py describes the format.

const ARRAYS = { uint8: Uint8Array, int16: Int16Array, int32: Int32Array, float64: Float64Array };
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** A column of strings, each of which is decoded when it is asked for. */
function textColumn(lengths, bytes) {
  const ends = new Uint32Array(lengths.length + 1);
  lengths.forEach((length, row) => (ends[row + 1] = ends[row] + length));
  return { length: lengths.length, at: (row) => utf8.decode(bytes.subarray(ends[row], ends[row + 1])) };
}

async function unpack(encoded) {
  const binary = atob(encoded);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const buffer = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  const headerSize = new DataView(buffer).getUint32(0, true);
  return JSON.parse(utf8.decode(new Uint8Array(buffer, 8, headerSize)), (_, value) => {
    if (Array.isArray(value?.$texts) && ArrayBuffer.isView(value.$texts[0])) return textColumn(...value.$texts);
    if (!Array.isArray(value?.$array) || typeof value.$array[1] !== "number") return value;
    const [type, start, length] = value.$array;
    return new ARRAYS[type](buffer, 8 + headerSize + start, length);
  });
}

const data = await unpack(byId("data").textContent);
