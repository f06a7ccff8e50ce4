// The line protocol of share-driver.ts, for franz-go.
package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var acknowledgements = map[string]kgo.AckStatus{
	"accept":  kgo.AckAccept,
	"release": kgo.AckRelease,
	"reject":  kgo.AckReject,
	"renew":   kgo.AckRenew,
}

type shareConsumer struct {
	client *kgo.Client
	polled []*kgo.Record
	// The error of each partition that has refused an acknowledgement.
	refusals sync.Map
}

var shareConsumers = map[string]*shareConsumer{}

func subscribe(topic, group string, settings []string) *shareConsumer {
	consumer := &shareConsumer{}
	options := []kgo.Opt{
		kgo.ShareGroup(group),
		kgo.ConsumeTopics(topic),
		kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.ShareAckCallback(func(_ *kgo.Client, results kgo.ShareAckResults) {
			for _, result := range results {
				if result.Err != nil {
					consumer.refusals.Store(result.Partition, result.Err)
				}
			}
		}),
	}
	for _, setting := range settings {
		if limit, found := strings.CutPrefix(setting, "max.poll.records="); found {
			count, _ := strconv.Atoi(limit)
			options = append(options, kgo.ShareMaxRecords(int32(count)))
		} else if setting == "share.acquire.mode=record_limit" {
			options = append(options, kgo.ShareMaxRecordsStrict())
		}
	}
	consumer.client = connect(options...)
	return consumer
}

func (consumer *shareConsumer) poll(id string) {
	polling, stop := context.WithTimeout(background, 100*time.Millisecond)
	defer stop()
	fetches := consumer.client.PollFetches(polling)
	if err := fetches.Err(); !errors.Is(err, context.DeadlineExceeded) {
		fail(id, err)
	}
	consumer.polled = fetches.Records()
	for _, record := range consumer.polled {
		fmt.Println(id, "record", record.Partition, record.Offset, record.DeliveryCount(), string(record.Value))
	}
}

func (consumer *shareConsumer) acknowledge(id string, status kgo.AckStatus) {
	consumer.refusals.Clear()
	for _, record := range consumer.polled {
		record.Ack(status)
	}
	fail(id, consumer.client.FlushAcks(background))
	for partition, err := range consumer.refusals.Range {
		fmt.Println(id, "refused", partition, err)
	}
}

func runShareCommand(id, command, name string, words []string) {
	switch command {
	case "subscribe":
		shareConsumers[name] = subscribe(words[0], words[1], words[2:])
	case "poll":
		shareConsumers[name].poll(id)
	case "acknowledge":
		shareConsumers[name].acknowledge(id, acknowledgements[words[0]])
	case "leave":
		shareConsumers[name].client.Close()
	}
	fmt.Println(id, "done")
}
