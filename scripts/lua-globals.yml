# For selene.
globals:
  # What Redis gives a script, and what `clock.lua` gives those that follow it.
  ARGV: { any: true }
  KEYS: { any: true }
  redis: { any: true }
  struct: { any: true }
  now: { property: read-only }
  slack: { property: read-only }
  # What wrk gives a script.
  wrk: { any: true }
