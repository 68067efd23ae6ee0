export interface Sound {
  rate?: number;
  bits?: number;
  float?: boolean;
  channels?: number;
  /** As recorders write 24 bits and more. */
  extensible?: boolean;
  seconds: number;
  /** From -1 to 1. */
  level: (second: number, channel: number) => number;
}

const chunk = (name: string, body: Buffer) => {
  const head = Buffer.from(`${name}....`);
  head.writeUInt32LE(body.length, 4);
  return Buffer.concat([head, body, Buffer.alloc(body.length % 2)]);
};

/** A WAV file, with a chunk of odd length before its samples and one after. */
export function wav({ rate = 8000, bits = 16, float, channels = 1, extensible, seconds, level }: Sound): Buffer {
  const width = bits / 8;
  const format = Buffer.alloc(extensible ? 40 : 16);
  format.writeUInt16LE(0xfffe, 0);
  format.writeUInt16LE(float ? 3 : 1, extensible ? 24 : 0);
  format.writeUInt16LE(channels, 2);
  format.writeUInt32LE(rate, 4);
  format.writeUInt32LE(rate * channels * width, 8);
  format.writeUInt16LE(channels * width, 12);
  format.writeUInt16LE(bits, 14);
  const data = Buffer.alloc(Math.round(seconds * rate) * channels * width);
  for (let index = 0; index * width < data.length; index++) {
    const value = level(Math.floor(index / channels) / rate, index % channels);
    if (float) data[bits === 32 ? 'writeFloatLE' : 'writeDoubleLE'](value, index * width);
    else if (bits === 8) data.writeUInt8(Math.round(value * 128) + 128, index);
    else data.writeIntLE(Math.round(value * 2 ** (bits - 1)), index * width, width);
  }
  const note = chunk('LIST', Buffer.from('odd'));
  return chunk('RIFF', Buffer.concat([Buffer.from('WAVE'), chunk('fmt ', format), note, chunk('data', data), note]));
}

/** The samples of a 16-bit mono file with a plain header. */
export function heard(file: Buffer): { rate: number; levels: number[] } {
  const levels = Array.from({ length: file.readUInt32LE(40) / 2 }, (_, at) => file.readInt16LE(44 + at * 2) / 2 ** 15);
  return { rate: file.readUInt32LE(24), levels };
}
