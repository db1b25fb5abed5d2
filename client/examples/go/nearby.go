// Nearby uploads a point cloud, and prints "probe id distance" for each point within a radius of a
// probe. The files have x, y and z on each line. ../README.md shows how to generate vernier/v1.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"strings"

	"google.golang.org/grpc"

	pb "vernier/v1"
)

const (
	set           = "example-cloud"
	dimension     = 3
	messageValues = 40_000 * dimension // About 1 MiB. The server takes up to 64 MiB in a message.
)

// upload makes one atomic write, of any size. Row i gets the id i.
func upload(ctx context.Context, vernier pb.VernierServiceClient, cloud []float64) error {
	requests := []*pb.WritePointsRequest{{Header: &pb.WritePointsRequest_Header{Set: set}}}
	for rest := cloud; len(rest) > 0; {
		points := &pb.Points{Dimension: dimension, Float64: rest}
		if len(rest) > messageValues {
			points.Float64 = rest[:messageValues]
		}
		requests = append(requests, &pb.WritePointsRequest{Points: points})
		rest = rest[len(points.Float64):]
	}
	commit := &pb.WritePointsRequest_Commit{RowCount: int64(len(cloud) / dimension)}

	stream, err := vernier.WritePoints(ctx)
	if err != nil {
		return err
	}
	for _, request := range append(requests, &pb.WritePointsRequest{Commit: commit}) {
		if stream.Send(request) != nil {
			break // CloseAndRecv says why.
		}
	}
	_, err = stream.CloseAndRecv()
	return err
}

func nearby(ctx context.Context, vernier pb.VernierServiceClient, cloud, probes []float64, radius float64) error {
	_, _ = vernier.DeleteSet(ctx, &pb.DeleteSetRequest{Name: set}) // An earlier run may have left it.
	schema := &pb.Schema{Dimension: dimension, Ephemeral: true}
	if _, err := vernier.CreateSet(ctx, &pb.CreateSetRequest{Name: set, Schema: schema}); err != nil {
		return err
	}
	if err := upload(ctx, vernier, cloud); err != nil {
		return err
	}

	replies, err := vernier.Radius(ctx, &pb.RadiusRequest{
		Data:    &pb.Side{Source: &pb.Side_Set{Set: set}},
		Queries: &pb.Side{Source: &pb.Side_Points{Points: &pb.Points{Dimension: dimension, Float64: probes}}},
		Radius:  &radius,
	})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	for {
		reply, err := replies.Recv()
		if err == io.EOF {
			return out.Flush()
		}
		if err != nil {
			return err
		}
		// A message has the lists of consecutive probes, end to end. One may go on in the next.
		lists, hit := reply.GetLists(), 0
		for i, size := range lists.GetSizes() {
			for end := hit + int(size); hit < end; hit++ {
				fmt.Fprintln(out, lists.FirstQuery+int64(i), lists.Ids[hit], lists.Distances[hit])
			}
		}
	}
}

func readPoints(path string) (values []float64) {
	text := strings.TrimSpace(string(must(os.ReadFile(path))))
	for _, line := range strings.Split(text, "\n") {
		fields := strings.Fields(line)
		if len(fields) != dimension {
			log.Fatalf("%s: %q is not x, y and z", path, line)
		}
		for _, field := range fields {
			values = append(values, must(strconv.ParseFloat(field, 64)))
		}
	}
	return values
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 5 {
		log.Fatal("Usage: nearby ADDRESS CLOUD PROBES RADIUS")
	}
	cloud, probes := readPoints(os.Args[2]), readPoints(os.Args[3])
	radius := must(strconv.ParseFloat(os.Args[4], 64))

	// Dial and WithInsecure, unlike their newer names, are also in Debian 12's grpc-go 1.33.
	connection := must(grpc.Dial(os.Args[1], grpc.WithInsecure()))
	defer connection.Close()
	if err := nearby(context.Background(), pb.NewVernierServiceClient(connection), cloud, probes, radius); err != nil {
		log.Fatal(err)
	}
}
