/** Two embeddings count as one voice if their cosine similarity is at least this. */
const minSimilarity = 0.7;

interface Voice {
  name: string | null;
  embedding: number[] | null;
}

/** Returns the name of the most similar known voice, if any is similar enough. */
export function nameOfVoice(embedding: number[] | null, known: readonly Voice[]): string | null {
  const likenesses = known.flatMap(({ name, embedding: other }) =>
    // Embeddings of different lengths come from different models.
    name !== null && embedding && other?.length === embedding.length ? { name, cosine: cosine(embedding, other) } : [],
  );
  return likenesses.filter((each) => each.cosine >= minSimilarity).sort((a, b) => b.cosine - a.cosine)[0]?.name ?? null;
}

function cosine(a: number[], b: number[]): number {
  const dot = (x: number[], y: number[]): number => x.reduce((sum, value, at) => sum + value * (y[at] as number), 0);
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}
