import type { Page, PageQuery } from '../../runtime/contract/plain-types.ts';
import type { Bytes, Channel, Segment, Track, Transcript } from './values.ts';

interface MeetingTexts {
  title: string;
  userNotes: string;
  /** The user's instructions for the summary. */
  summaryInstructions: string;
}

export interface MeetingSummary extends MeetingTexts {
  id: string;
  createdAt: string;
  /** This is null while the meeting is being recorded. */
  stoppedAt: string | null;
}

export interface Decision {
  id: string;
  text: string;
  /** A person added, edited or ticked the item, so no step removes it. */
  kept: boolean;
}

export interface ActionItem extends Decision {
  owner: string | null;
  done: boolean;
}

export interface Meeting extends MeetingSummary {
  summary: string | null;
  enhancedNotes: string | null;
  actionItems: ActionItem[];
  decisions: Decision[];
  /** A voice profile can be made only of a speaker that `hasEmbedding`. */
  speakers: { label: string; name: string | null; hasEmbedding: boolean }[];
  /** The paths of its WAV files. */
  audio: Record<Track, string | null>;
}

export interface VoiceProfile {
  id: string;
  name: string;
  createdAt: string;
}

/** A workspace's meetings, and the voices that it knows. */
export interface MeetingMethods {
  createMeeting(meeting: Partial<MeetingTexts> & { title: string }): Promise<Meeting>;
  getMeeting(id: string): Promise<Meeting>;
  /** The list is ordered newest first. */
  listMeetings(query?: PageQuery): Promise<Page<MeetingSummary>>;
  /** Changes the fields that are given. */
  updateMeeting(id: string, fields: Partial<MeetingTexts>): Promise<Meeting>;
  /** Deletes the meeting with its records and its audio. */
  deleteMeeting(id: string): Promise<void>;
  /** A segment that is already there is not added again. */
  addSegments(meetingId: string, segments: readonly Segment[]): Promise<{ added: number }>;
  getTranscript(meetingId: string): Promise<Transcript>;
  /** Streams a WAV file to disk, in place of the channel's earlier one. */
  putAudio(meetingId: string, channel: Channel, wav: Uint8Array | Bytes): Promise<Meeting>;
  /** Publishes `MeetingRecordingStopped`, the first time only. */
  stopRecording(meetingId: string): Promise<Meeting>;

  /** Names a speaker, or gives the embedding that another diarizer found. A new label adds a speaker. */
  putSpeaker(
    meetingId: string,
    label: string,
    fields: { name?: string | null; embedding?: number[] },
  ): Promise<Meeting>;
  /** Remembers a speaker's voice, for `meeting.identifySpeakers`. */
  createVoiceProfile(profile: { name: string; meetingId: string; speaker: string }): Promise<VoiceProfile>;
  /** The list is ordered oldest first. */
  listVoiceProfiles(query?: PageQuery): Promise<Page<VoiceProfile>>;
  deleteVoiceProfile(id: string): Promise<void>;

  addActionItem(meetingId: string, item: { text: string; owner?: string | null }): Promise<ActionItem>;
  updateActionItem(
    meetingId: string,
    id: string,
    fields: Partial<Omit<ActionItem, 'id' | 'kept'>>,
  ): Promise<ActionItem>;
  deleteActionItem(meetingId: string, id: string): Promise<void>;
  addDecision(meetingId: string, decision: { text: string }): Promise<Decision>;
  updateDecision(meetingId: string, id: string, fields: { text: string }): Promise<Decision>;
  deleteDecision(meetingId: string, id: string): Promise<void>;
}

export interface DiarizationOptions {
  /** The path of a pyannote segmentation model, as sherpa-onnx exports it. */
  segmentationModel: string;
  /** The path of one of sherpa-onnx's speaker-embedding models. */
  embeddingModel: string;
  /**
   * Two stretches count as one voice up to this cosine distance. A lower value finds more speakers. The default is 0.5.
   */
  threshold?: number;
}
