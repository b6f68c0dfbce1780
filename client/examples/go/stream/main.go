// Audits a CSV file of any size. Usage: go run ./stream HOST:PORT FILE CLAIM...
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "example.com/tablecheck/gen/tablecheck/v1"
)

type request = pb.StreamAuditRequest

func send(stream pb.TableCheckService_StreamAuditClient, csv io.Reader, claims []string) error {
	question := &pb.AuditQuestion{Claims: claims}
	if err := stream.Send(&request{Part: &pb.StreamAuditRequest_Question{Question: question}}); err != nil {
		return err
	}
	file := &pb.StreamAuditRequest_File{Format: pb.TableFormat_TABLE_FORMAT_CSV}
	if err := stream.Send(&request{Part: &pb.StreamAuditRequest_File_{File: file}}); err != nil {
		return err
	}
	end := &pb.StreamAuditRequest_End{}
	for {
		chunk, err := io.ReadAll(io.LimitReader(csv, 1<<20))
		if err != nil {
			return err
		}
		if len(chunk) == 0 {
			return stream.Send(&request{Part: &pb.StreamAuditRequest_End_{End: end}})
		}
		if err := stream.Send(&request{Part: &pb.StreamAuditRequest_Chunk{Chunk: chunk}}); err != nil {
			return err
		}
		end.ByteCount += int64(len(chunk))
	}
}

func audit(client pb.TableCheckServiceClient, csv io.Reader, claims []string) (*pb.AuditTableResponse, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stream, err := client.StreamAudit(ctx)
	if err != nil {
		return nil, err
	}
	// io.EOF means that the server has ended the call, and CloseAndRecv says why.
	if err := send(stream, csv, claims); err != nil && err != io.EOF {
		return nil, err
	}
	reply, err := stream.CloseAndRecv()
	return reply.GetResult(), err
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: go run ./stream HOST:PORT FILE CLAIM...")
	}
	csv, err := os.Open(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	defer csv.Close()
	conn, err := grpc.NewClient(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	result, err := audit(pb.NewTableCheckServiceClient(conn), csv, os.Args[3:])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d rows, valid: %t\n", result.GetRowsRead(), result.GetValid())
	for _, wrong := range result.GetDiscrepancies() {
		fmt.Printf("claimed %s, computed %s\n", wrong.GetClaimed(), wrong.GetComputed())
	}
}
