/** From this cosine up, two embeddings are taken for one voice. */
const sameVoice = 0.7;

interface Voice {
  name: string | null;
  embedding: number[] | null;
}

/** The name of the known voice that is most like this one, if any is like enough. */
export function nameOfVoice(embedding: number[] | null, known: readonly Voice[]): string | null {
  const likenesses = known.flatMap(({ name, embedding: other }) =>
    // Embeddings of different lengths come from different models.
    name !== null && embedding && other?.length === embedding.length ? { name, cosine: cosine(embedding, other) } : [],
  );
  return likenesses.filter((each) => each.cosine >= sameVoice).sort((a, b) => b.cosine - a.cosine)[0]?.name ?? null;
}

function cosine(a: number[], b: number[]): number {
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, at) => sum + value * (y[at] as number), 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}
