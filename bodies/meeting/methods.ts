export interface DiarizationOptions {
  /** The path of a pyannote segmentation model, as sherpa-onnx exports it. */
  segmentationModel: string;
  /** The path of one of sherpa-onnx's speaker-embedding models. */
  embeddingModel: string;
  /** The cosine distance up to which two stretches count as one voice. Less finds more speakers. Default 0.5. */
  threshold?: number;
}
