"""The files of each folder in sample_bots/.

They are listed, because a checkout may hold more: what a build left there, or an organiser's own bot. Only
these files are copied by `pitspit new`, and only these can be downloaded from a contest.
"""

_USUAL = ("README.md", "bot.toml")

SAMPLE_FILES = {
    "c": (*_USUAL, "bot.c"),
    "c-search": (*_USUAL, "bot.c", "check_vectors.c", "messages.h", "pits_rules.c"),
    "cpp": (*_USUAL, ".gitignore", "CMakeLists.txt", "main.cpp", "strategy.cpp", "strategy.h"),
    "csharp": (*_USUAL, "Bot.cs", "Bot.csproj"),
    "go": (*_USUAL, ".gitignore", "generate/main.go", "go.mod", "go.sum", "main.go", "strategy.go"),
    "haskell": (*_USUAL, "Bot.hs"),
    "java": (
        *_USUAL,
        ".gitignore",
        "pom.xml",
        "src/main/java/bot/Main.java",
        "src/main/java/bot/Strategy.java",
        "src/main/java/bot/WarmUp.java",
    ),
    "javascript": (
        *_USUAL,
        ".gitignore",
        "main.js",
        "no-maglev.js",
        "package.json",
        "protocol.js",
        "strategy.js",
    ),
    "learner": ("bot.py", "train.py"),
    "lua": (*_USUAL, "bot.lua"),
    "other": (*_USUAL, "conversation.txt"),
    "perl": (*_USUAL, "bot.pl"),
    "php": (*_USUAL, "bot.php"),
    "python": (*_USUAL, ".gitignore", "bot.py"),
    "r": (*_USUAL, "bot.R"),
    "ruby": (*_USUAL, "bot.rb"),
    "rust": (*_USUAL, ".gitignore", "Cargo.toml", "build.rs", "src/main.rs", "src/strategy.rs"),
}
