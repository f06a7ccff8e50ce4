// The line protocol of line-driver.ts, for franz-go.
package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var background = context.Background()

var codecs = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

func fail(id string, err error) {
	if err != nil {
		fmt.Println(id, "failed", err)
	}
}

func connect(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(os.Args[1], ",")...))...)
	if err != nil {
		panic(err)
	}
	return client
}

func createTopic(name string, partitions string) error {
	client := connect()
	defer client.Close()
	count, _ := strconv.Atoi(partitions)
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: int32(count), ReplicationFactor: -1}}
	response, err := request.RequestWith(background, client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// Returns the function that commits and leaves.
func join(id, topic, group, protocol, instanceID string) func() error {
	report := func(event string) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(ctx context.Context, client *kgo.Client, partitions map[string][]int32) {
			if event == "revoked" {
				fail(id, client.CommitUncommittedOffsets(ctx))
			}
			fmt.Println(id, event, strings.Trim(fmt.Sprint(partitions[topic]), "[]"))
		}
	}
	options := []kgo.Opt{
		kgo.ConsumerGroup(group),
		kgo.ConsumeTopics(topic),
		kgo.HeartbeatInterval(200 * time.Millisecond),
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.OnPartitionsAssigned(report("assigned")),
		kgo.OnPartitionsRevoked(report("revoked")),
	}
	if protocol == "eager" {
		options = append(options, kgo.Balancers(kgo.RangeBalancer()))
	}
	if instanceID != "-" {
		options = append(options, kgo.InstanceID(instanceID))
	}
	client := connect(options...)
	polling, stop := context.WithCancel(background)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for polling.Err() == nil {
			fetches := client.PollFetches(polling)
			if polling.Err() == nil {
				fail(id, fetches.Err())
			}
			fetches.EachRecord(func(record *kgo.Record) {
				var headers []string
				for _, header := range record.Headers {
					headers = append(headers, header.Key+"="+string(header.Value))
				}
				fmt.Println(id, "record", record.Partition, record.Offset, string(record.Key), string(record.Value), strings.Join(headers, ","))
			})
		}
	}()
	return func() error {
		stop()
		<-stopped
		defer client.Close()
		return client.CommitUncommittedOffsets(background)
	}
}

func main() {
	producers := map[string]*kgo.Client{}
	closers := map[string]func() error{}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		words := strings.Fields(input.Text())
		id := words[0]
		switch words[1] {
		case "create":
			fail(id, createTopic(words[2], words[3]))
			fmt.Println(id, "done")
		case "producer":
			producer := connect(kgo.ProducerBatchCompression(codecs[words[2]]))
			producers[id] = producer
			closers[id] = func() error {
				defer producer.Close()
				return producer.Flush(background)
			}
		case "member":
			closers[id] = join(id, words[2], words[3], words[4], words[5])
		case "send":
			record := kgo.KeyStringRecord(words[3], words[4])
			record.Topic = words[2]
			record.Headers = []kgo.RecordHeader{{Key: "origin", Value: []byte(words[5])}}
			producers[id].Produce(background, record, func(_ *kgo.Record, err error) { fail(id, err) })
		case "close":
			fail(id, closers[id]())
			fmt.Println(id, "done")
		default:
			runShareCommand(id, words[1], words[2], words[3:])
		}
	}
}
