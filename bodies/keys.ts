/**
 * The keys of the bodies that every engine has.
 *
 * @example
 * const step = { id: 'ask', bodyKey: BuiltInBodyKeys.humanGate, prompt: 'Ship it?' };
 */
export const BuiltInBodyKeys = {
  trigger: 'pipeline.trigger',
  run: 'pipeline.run',
  checkout: 'pipeline.checkout',
  bashScript: 'pipeline.bashScript',
  condition: 'pipeline.condition',
  callPipeline: 'flow.callPipeline',
  waitForEvent: 'flow.waitForEvent',
  sleep: 'flow.sleep',
  ask: 'pipeline.ask',
  humanGate: 'human.gate',
  promptAgent: 'conversation.promptAgent',
  hasAgent: 'conversation.hasAgent',
  teamDispatch: 'team.dispatch',
  forEach: 'flow.forEach',
  httpRequest: 'http.request',
  githubRequest: 'github.request',
  codeIndex: 'code.index',
  skillsAnalyze: 'skills.analyze',
  createSpace: 'messaging.createSpace',
  postSpace: 'messaging.postSpace',
  meetingDiarize: 'meeting.diarize',
  meetingIdentifySpeakers: 'meeting.identifySpeakers',
  meetingUpdateTranscript: 'meeting.updateTranscript',
  meetingAssemblePlayback: 'meeting.assemblePlayback',
  meetingSaveNotes: 'meeting.saveNotes',
  meetingAddActionItems: 'meeting.addActionItems',
  meetingAddDecisions: 'meeting.addDecisions',
  orchestrationAwaitApproval: 'orchestration.awaitApproval',
  orchestrationCloseSubTicket: 'orchestration.closeSubTicket',
  orchestrationMarkPhase: 'orchestration.markPhase',
  orchestrationPersistDeliverable: 'orchestration.persistDeliverable',
  reposCleanup: 'repos.cleanup',
  prReviewComment: 'prReview.comment',
  prReviewFinalize: 'prReview.finalize',
} as const;
