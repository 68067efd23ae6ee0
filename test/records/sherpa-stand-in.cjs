// Stands in for sherpa-onnx-node, whose models no package registry has. A voice here is a steady level of sound.
const { readFileSync } = require('node:fs');

const voiceAt = (sample) => Math.round(sample * 10);

exports.OfflineSpeakerDiarization = class {
  sampleRate = 8000;

  constructor({ segmentation }) {
    if (readFileSync(segmentation.pyannote.model, 'utf8') !== 'model') process.kill(process.pid, 'SIGKILL');
  }

  process(samples) {
    const seconds = Array.from({ length: samples.length / this.sampleRate }, (_, start) => start);
    return seconds
      .map((start) => ({ start, end: start + 1, speaker: voiceAt(samples[(start + 0.5) * this.sampleRate]) }))
      .filter(({ speaker }) => speaker > 0);
  }
};

exports.SpeakerEmbeddingExtractor = class {
  createStream = () => ({
    acceptWaveform({ samples }) {
      this.voice = voiceAt(samples[0]);
    },
    inputFinished() {},
  });
  isReady = () => true;
  compute = ({ voice }) => Float32Array.from({ length: 10 }, (_, at) => Number(at === voice));
};
