package bot;

import com.google.protobuf.TextFormat;
import java.io.IOException;
import pitspit.v1.*;

/**
 * A rehearsal before the greeting, when no clock runs. The JVM loads code as it is first used, which would
 * add tens of milliseconds to the first answers, and in Spit an answer that takes over 10 loses races.
 */
final class WarmUp {
  private static final String GAME = "game: GAME_SPIT spit { ace_wraps: true }";
  private static final String SPIT_QUESTION =
      """
      spit {
        phase: SPIT_PHASE_PLAY layout: 1
        mine { stocks [{ top: CARD_9H size: 2 }, {}, {}, {}, {}] }
        theirs { stocks [{ top: CARD_3C size: 1 }, {}, {}, {}, {}] }
        centres [{ top: CARD_8S size: 25 }, { top: CARD_KD size: 24 }]
      }
      legal [{ play { card: CARD_9H } }, { shift { card: CARD_9H space: 1 } }, { wait {} }]
      time_left_ms: 100
      """;
  private static final String OTHER_KINDS =
      """
      legal { slap {} }
      events [{ layout_start {} }, { spit_call {} }, { landing {} }, { layout_end {} }]
      """;

  /** Has a spare Strategy answer one question, then clears away the garbage of starting up. */
  static void run() throws IOException {
    Move move = new Strategy().chooseMove(TextFormat.parse(GAME, GameStart.class), received(SPIT_QUESTION));
    received(OTHER_KINDS);
    PlayRequest.newBuilder().setAnswer(Answer.newBuilder().setMove(move)).build().toByteArray();
    System.gc();
  }

  private static Question received(String text) throws IOException {
    return Question.parseFrom(TextFormat.parse(text, Question.class).toByteArray());
  }
}
