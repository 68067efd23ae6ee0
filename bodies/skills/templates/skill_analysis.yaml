id: skill_analysis
name: Skill analysis
description: Scans installed skills for dangerous instructions, and keeps those that have any from agents.
on:
  - manual
  - { event: SkillUpdated }
inputs:
  - { key: skill_slug, label: Skill, helpText: Leave it empty to scan them all. }

steps:
  - { id: analyze, bodyKey: skills.analyze }
