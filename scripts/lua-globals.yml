# For selene: what Redis gives a script, and what `clock.lua` gives those that follow it.
globals:
  ARGV: { any: true }
  KEYS: { any: true }
  redis: { any: true }
  struct: { any: true }
  now: { property: read-only }
  slack: { property: read-only }
