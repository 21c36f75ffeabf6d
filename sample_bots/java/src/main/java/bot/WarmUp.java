package bot;

import com.google.protobuf.TextFormat;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.net.InetSocketAddress;
import pitspit.v1.*;

/**
 * Practice with a fake referee before connecting, while no time is counted. The JVM loads and compiles
 * code when it is first used, which would slow the first game. In Spit, an answer over 10 ms loses races.
 */
final class WarmUp extends RefereeServiceGrpc.RefereeServiceImplBase {
  private static final int QUESTIONS = 1000;
  private static final String GAME = "game: GAME_SPIT spit { ace_wraps: true }";
  private static final String QUESTION =
      """
      question {
        spit {
          phase: SPIT_PHASE_PLAY layout: 1
          mine { stocks [{ top: CARD_9H size: 2 }, {}, {}, {}, {}] }
          theirs { stocks [{ top: CARD_3C size: 1 }, {}, {}, {}, {}] }
          centres [{ top: CARD_8S size: 25 }, { top: CARD_KD size: 24 }]
        }
        events [{ layout_start { layout: 1 rows [{}, {}] } }, { spit_call { cards: [CARD_8S, CARD_KD] } }]
        legal [{ play { card: CARD_9H } }, { shift { card: CARD_9H space: 1 } }, { wait {} }]
        time_left_ms: 100
      }
      """;
  private static final String OTHER_KINDS =
      "question { events [{ landing { play {} } }, { layout_end {} }] legal { slap {} } }";

  private final PlayResponse usual = TextFormat.parse(QUESTION, PlayResponse.class);
  private final PlayResponse other = TextFormat.parse(OTHER_KINDS, PlayResponse.class);

  private WarmUp() throws TextFormat.ParseException {}

  static void run() throws Exception {
    var referee = new WarmUp();
    // Ask a separate Strategy, and only once, because yours may be slow or may remember what it sees.
    new Strategy().chooseMove(TextFormat.parse(GAME, GameStart.class), referee.usual.getQuestion());

    var anyPort = new InetSocketAddress("127.0.0.1", 0);
    Server server =
        NettyServerBuilder.forAddress(anyPort).directExecutor().addService(referee).build().start();
    ManagedChannel channel = Main.connect("127.0.0.1:" + server.getPort());
    Main.play(channel, "", (game, question) -> question.getLegal(0));
    channel.shutdownNow();
    server.shutdownNow().awaitTermination();
    System.gc();
  }

  @Override
  public StreamObserver<PlayRequest> play(StreamObserver<PlayResponse> bot) {
    return new StreamObserver<>() {
      private int asked = 0;

      @Override
      public void onNext(PlayRequest request) {
        if (++asked > QUESTIONS) {
          bot.onCompleted();
        } else {
          bot.onNext(asked % 2 == 0 ? usual : other);
        }
      }

      @Override
      public void onError(Throwable error) {}

      @Override
      public void onCompleted() {}
    };
  }
}
