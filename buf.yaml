version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  except: [COMMENT_ENUM_VALUE]  # the 54 cards name themselves
breaking:
  use: [FILE]
