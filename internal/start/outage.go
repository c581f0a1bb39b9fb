package start

import (
	"context"
	"io"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/kubelet/ask"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/target"
)

// Outage describes a joined node on which no kubelet stays up.
type Outage struct {
	// Retrying is true for a crash loop, and false for a service that is stopped.
	Retrying bool
	// Failed reports whether the manager counts the last attempt as a failure.
	Failed bool
	// Complaint is the last reason that kubelet logged, or "".
	Complaint string
}

// DescribeOutage asks the manager about the service, and reads the end of kubelet's log.
func (s *Start) DescribeOutage(ctx context.Context, t *target.Target, observer manager.Observer) (*Outage, error) {
	status, err := observer.Status(ctx, target.Service)
	outage := &Outage{Retrying: status.Active, Failed: status.Failure != ""}
	for _, log := range s.Service.Today.Logs {
		if outage.Complaint == "" {
			outage.Complaint = ask.LastComplaint(endOf(t, log))
		}
	}
	if outage.Complaint == "" {
		outage.Complaint = ask.LastComplaint(observer.RecentOutput(ctx))
	}
	return outage, err
}

// endOf returns the last part of a log, or "" if it cannot be read.
func endOf(t *target.Target, log string) string {
	const size = 64 << 10
	info, err := t.Files.Stat(log)
	if err != nil {
		return ""
	}
	file, err := t.Files.Open(log)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size-size), size))
	return string(content)
}
