package example;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Value;
import com.google.protobuf.util.Structs;
import com.google.protobuf.util.Values;
import com.google.rpc.ErrorInfo;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import tablecheck.v1.AggregateFunction;
import tablecheck.v1.CheckAggregateRequest;
import tablecheck.v1.CheckAggregateResponse;
import tablecheck.v1.ClaimedValue;
import tablecheck.v1.TableCheckServiceGrpc;

/** Checks a total. Its argument is HOST:PORT. */
public final class Main {
  static CheckAggregateResponse checkTotal(
      ManagedChannel channel, List<Value> amounts, String total) {
    var request = CheckAggregateRequest.newBuilder();
    amounts.forEach(amount -> request.addRows(Structs.of("amount", amount)));
    request
        .addClaimsBuilder()
        .setFunction(AggregateFunction.AGGREGATE_FUNCTION_SUM)
        .setColumn("amount")
        .setValue(ClaimedValue.newBuilder().setNumber(total));
    return TableCheckServiceGrpc.newBlockingStub(channel)
        .withDeadlineAfter(Duration.ofSeconds(30))
        .checkAggregate(request.build());
  }

  public static void main(String[] args) throws InvalidProtocolBufferException {
    var channel = Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create()).build();
    // Decimals travel as strings, so that they never pass through a double.
    var price = new BigDecimal("12.50");
    var amounts = List.of(Values.of(price.toPlainString()), Values.of(7), Values.ofNull());
    try {
      System.out.println("19.50 holds: " + checkTotal(channel, amounts, "19.50").getValid());

      var wrong = checkTotal(channel, amounts, "20").getFirstDiscrepancy();
      System.out.printf("claimed %s, computed %s%n", wrong.getClaimed(), wrong.getComputed());

      checkTotal(channel, List.of(Values.of("12,50")), "12.50");
    } catch (StatusRuntimeException error) {
      var status = StatusProto.fromThrowable(error);
      if (status.getDetailsCount() == 0) {
        throw error;
      }
      var metadata = status.getDetails(0).unpack(ErrorInfo.class).getMetadataMap();
      System.out.printf("refused: %s at %s%n", metadata.get("cause"), metadata.get("path"));
    } finally {
      channel.shutdownNow();
    }
  }
}
