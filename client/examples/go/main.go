// Checks a total. Usage: go run . HOST:PORT
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"

	pb "example.com/tablecheck/gen/tablecheck/v1"
)

func checkTotal(client pb.TableCheckServiceClient, amounts []any, total string) (*pb.CheckAggregateResponse, error) {
	request := &pb.CheckAggregateRequest{
		Claims: []*pb.CheckAggregateRequest_Claim{{
			Function: pb.AggregateFunction_AGGREGATE_FUNCTION_SUM,
			Column:   proto.String("amount"),
			Value:    &pb.ClaimedValue{Kind: &pb.ClaimedValue_Number{Number: total}},
		}},
	}
	for _, amount := range amounts {
		row, err := structpb.NewStruct(map[string]any{"amount": amount})
		if err != nil {
			return nil, err
		}
		request.Rows = append(request.Rows, row)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	return client.CheckAggregate(ctx, request)
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run . HOST:PORT")
	}
	conn, err := grpc.NewClient(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	client := pb.NewTableCheckServiceClient(conn)
	// Decimals travel as strings, so that they never pass through a float.
	amounts := []any{"12.50", 7, nil}

	reply, err := checkTotal(client, amounts, "19.50")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("19.50 holds:", reply.GetValid())

	reply, err = checkTotal(client, amounts, "20")
	if err != nil {
		log.Fatal(err)
	}
	wrong := reply.GetFirstDiscrepancy()
	fmt.Printf("claimed %s, computed %s\n", wrong.GetClaimed(), wrong.GetComputed())

	_, err = checkTotal(client, []any{"12,50"}, "12.50")
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			fmt.Printf("refused: %s at %s\n", info.Metadata["cause"], info.Metadata["path"])
			return
		}
	}
	log.Fatalf("expected a refusal, not %v", err)
}
