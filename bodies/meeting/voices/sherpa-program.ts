/** These are the parts of `sherpa-onnx-node` that are used. The package has no types, and may not be installed. */
interface Sherpa {
  OfflineSpeakerDiarization: new (config: object) => { sampleRate: number; process(samples: Float32Array): Stretch[] };
  LinearResampler: new (from: number, to: number) => { resample(block: Float32Array): Float32Array };
  SpeakerEmbeddingExtractor: new (
    config: object,
  ) => {
    createStream(): Stream;
    isReady(stream: Stream): boolean;
    compute(stream: Stream): Float32Array;
  };
}

interface Stream {
  acceptWaveform(wave: { samples: Float32Array; sampleRate: number }): void;
  inputFinished(): void;
}

/** The times of a stretch of speech are in seconds. */
interface Stretch {
  start: number;
  end: number;
  speaker: number;
}

export interface SherpaJob {
  /** The path of the package's entry. */
  entry: string;
  segmentationModel: string;
  embeddingModel: string;
  threshold: number;
  /** This describes the 32-bit float samples that come on stdin. */
  sampleRate: number;
  frames: number;
}

export interface SherpaResult {
  /** The stretches are in the order in which they began. */
  stretches: Stretch[];
  /** The embeddings are keyed by speaker. A speaker who said too little has none. */
  embeddings: Record<number, number[]>;
}

/**
 * Diarizes the samples on stdin. Its source is what the child process runs, so it can use nothing from around it.
 * That way it needs no file of its own, which would have to be found both before and after compiling.
 */
export async function sherpaProgram(load: (entry: string) => unknown, job: SherpaJob): Promise<SherpaResult> {
  const sherpa = load(job.entry) as Sherpa;
  const diarizer = new sherpa.OfflineSpeakerDiarization({
    segmentation: { pyannote: { model: job.segmentationModel } },
    embedding: { model: job.embeddingModel },
    clustering: { numClusters: -1, threshold: job.threshold },
    minDurationOn: 0.3,
    minDurationOff: 0.5,
  });
  const { sampleRate } = diarizer;

  const resampler = sampleRate === job.sampleRate ? undefined : new sherpa.LinearResampler(job.sampleRate, sampleRate);
  const samples = new Float32Array(Math.ceil((job.frames * sampleRate) / job.sampleRate) + 1);
  let filled = 0;
  let rest = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    const bytes = Buffer.concat([rest, chunk]);
    const whole = bytes.length - (bytes.length % 4);
    const given = new Float32Array(new Uint8Array(bytes.subarray(0, whole)).buffer);
    const block = resampler?.resample(given) ?? given;
    samples.set(block, filled);
    filled += block.length;
    rest = bytes.subarray(whole);
  }
  const stretches = diarizer.process(samples).sort((a, b) => a.start - b.start);

  const extractor = new sherpa.SpeakerEmbeddingExtractor({ model: job.embeddingModel });
  const embeddings: SherpaResult['embeddings'] = {};
  for (const speaker of new Set(stretches.map((stretch) => stretch.speaker))) {
    const stream = extractor.createStream();
    // Half a minute is enough to identify a voice, and the longest stretches have the least of other voices in them.
    const own = stretches.filter((stretch) => stretch.speaker === speaker);
    let wanted = 30 * sampleRate;
    for (const { start, end } of own.sort((a, b) => b.end - b.start - (a.end - a.start))) {
      const speech = samples.subarray(start * sampleRate, end * sampleRate).slice(0, wanted);
      if (speech.length > 0) stream.acceptWaveform({ samples: speech, sampleRate });
      wanted -= speech.length;
    }
    stream.inputFinished();
    if (extractor.isReady(stream)) embeddings[speaker] = [...extractor.compute(stream)];
  }
  return { stretches, embeddings };
}
