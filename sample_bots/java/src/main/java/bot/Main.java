package bot;

import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.ChannelOption;
import io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import java.net.UnixDomainSocketAddress;
import java.util.function.BiFunction;
import pitspit.v1.*;

/** The connection to the referee. The strategy is in Strategy.java. */
public final class Main {
  public static void main(String[] args) {
    String address = System.getenv("PITSPIT_ADDRESS");
    String token = System.getenv("PITSPIT_TOKEN");
    if (address == null || token == null) {
      System.err.println("PITSPIT_ADDRESS and PITSPIT_TOKEN are not set: start this bot with pitspit play.");
      System.exit(1);
    }
    // Netty would look for a network card, and complain in the sandbox, which has none.
    System.setProperty("io.grpc.netty.shaded.io.netty.machineId", "02:00:00:00:00:01");
    int status = 1;
    try {
      WarmUp.run();
      play(connect(address), token, new Strategy()::chooseMove);
      status = 0;
    } catch (Throwable error) {
      error.printStackTrace();
    }
    System.exit(status); // Netty's threads would keep the JVM alive
  }

  static ManagedChannel connect(String address) {
    NettyChannelBuilder builder;
    if (address.startsWith("unix://")) {
      // Java's own Unix sockets need no native library, so this works on macOS as well.
      builder =
          NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(address.substring("unix://".length())))
              .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
              .eventLoopGroup(new NioEventLoopGroup(1))
              .withOption(ChannelOption.SO_KEEPALIVE, null) // for TCP alone
              .overrideAuthority("localhost");
    } else {
      builder = NettyChannelBuilder.forTarget(address).proxyDetector(target -> null);
    }
    return builder.usePlaintext().build();
  }

  static void play(ManagedChannel channel, String token, BiFunction<GameStart, Question, Move> strategy)
      throws StatusException, InterruptedException {
    var stream = RefereeServiceGrpc.newBlockingV2Stub(channel).play();
    var hello = Hello.newBuilder().setProtocolVersion(1).setToken(token);
    hello.addGames(Game.GAME_PITS).addGames(Game.GAME_SPIT);
    stream.write(PlayRequest.newBuilder().setHello(hello).build());

    GameStart game = null;
    while (stream.hasNext()) {
      PlayResponse message = stream.read();
      var reply = PlayRequest.newBuilder().setGameId(message.getGameId());
      switch (message.getKindCase()) {
        case GAME_START -> {
          game = message.getGameStart();
          stream.write(reply.setReady(Ready.getDefaultInstance()).build());
        }
        case QUESTION -> {
          Question question = message.getQuestion();
          var answer = Answer.newBuilder().setQuestionId(question.getQuestionId());
          stream.write(reply.setAnswer(answer.setMove(strategy.apply(game, question))).build());
        }
        case FAULT -> System.err.println("Fault: " + message.getFault().getExplanation());
        default -> {}
      }
    }
  }
}
