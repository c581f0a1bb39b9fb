package systemd

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/manager"
	"github.com/kubeletsvc/packer-plugin-kubelet/internal/service/systemd/unit"
)

// These are the relations along which a start, a conflict and a stop spread from one unit to others.
var (
	startsAlso   = []string{"Wants", "Requires", "BindsTo", "Upholds", "OnFailure", "OnSuccess", "Triggers"}
	conflicts    = []string{"Conflicts", "ConflictedBy"}
	stopsAlso    = []string{"RequiredBy", "BoundBy", "ConsistsOf", "PropagatesStopTo"}
	startedAgain = []string{"UpheldBy", "TriggeredBy"}
	// machineActions can reboot or power off the machine when a unit ends.
	machineActions = []string{"FailureAction", "SuccessAction", "StartLimitAction"}
)

var footprintProperties = strings.Join(slices.Concat(
	[]string{"Id", "LoadState", "ActiveState", "Job", "Where", "StopWhenUnneeded"},
	startsAlso, conflicts, stopsAlso, startedAgain, machineActions), ",")

// alwaysUp reports whether a unit is part of the running system, which no service starts or stops.
func alwaysUp(name string) bool {
	units := []string{"sysinit.target", "basic.target", "shutdown.target", "umount.target", "-.mount"}
	types := []string{".slice", ".device", ".scope"}
	return slices.Contains(units, name) || slices.Contains(types, path.Ext(name))
}

func (c controller) Footprint(ctx context.Context, named []string) (manager.Footprint, error) {
	var footprint manager.Footprint
	started, err := c.reach(ctx, append([]string{unitName}, named...), startsAlso)
	if err != nil || len(started) == 0 {
		return footprint, err
	}
	kubelet := started[0]
	// Pausing kubelet stops the units that are bound to it.
	mayStop := append(kubelet.units("BoundBy"), named...)
	for _, shown := range started {
		mayStop = append(mayStop, shown.units(conflicts...)...)
		if shown["StopWhenUnneeded"] == "yes" {
			mayStop = append(mayStop, shown["Id"])
		}
		if shown["Id"] != kubelet["Id"] && shown.isIdle() && shown["LoadState"] == "loaded" {
			footprint.Idle = append(footprint.Idle, manager.IdleService{
				Name:       shown["Id"],
				Failed:     shown["ActiveState"] == "failed",
				MountPoint: shown["Where"],
			})
		}
	}

	stopped, err := c.reach(ctx, mayStop, stopsAlso)
	if err != nil {
		return footprint, err
	}
	for _, shown := range stopped {
		if shown["Id"] != kubelet["Id"] && !shown.isIdle() {
			footprint.Active = append(footprint.Active, shown["Id"])
		}
	}
	if footprint.Obstacle, err = c.findObstacle(ctx, started); err != nil {
		return footprint, err
	}
	footprint.Paths, err = c.definitionPaths(footprint.Idle)
	return footprint, err
}

// reach returns the named units and all that the relations lead to, nearest first.
func (c controller) reach(ctx context.Context, names, relations []string) ([]properties, error) {
	var reached []properties
	asked := map[string]bool{}
	found := map[string]bool{}
	for {
		var pending []string
		for _, name := range names {
			// A template is no unit, and systemctl refuses to show it.
			isTemplate := strings.HasSuffix(strings.TrimSuffix(name, path.Ext(name)), "@")
			if !asked[name] && !alwaysUp(name) && !isTemplate {
				pending = append(pending, name)
			}
			asked[name] = true
		}
		if len(pending) == 0 {
			return reached, nil
		}
		units, err := c.show(ctx, footprintProperties, pending...)
		if err != nil {
			return nil, err
		}
		names = nil
		for _, shown := range units {
			if !found[shown["Id"]] {
				found[shown["Id"]] = true
				reached = append(reached, shown)
				names = append(names, shown.units(relations...)...)
			}
		}
	}
}

// findObstacle looks for what would act on its own during a trial. started begins with kubelet.
func (c controller) findObstacle(ctx context.Context, started []properties) (string, error) {
	kubelet := started[0]
	for _, shown := range started {
		for _, setting := range machineActions {
			action := shown[setting]
			mayEnd := shown["Id"] == kubelet["Id"] || shown.isIdle()
			if action != "" && action != "none" && mayEnd {
				return fmt.Sprintf("%s has %s=%s, which a trial start could set off", shown["Id"], setting, action), nil
			}
		}
	}
	// A timer or a socket starts kubelet only on an event of its own, which a trial does not cause.
	isNoPathUnit := func(name string) bool { return path.Ext(name) != ".path" }
	watchers := slices.DeleteFunc(kubelet.units("TriggeredBy"), isNoPathUnit)
	restarters, err := c.reach(ctx, append(kubelet.units("UpheldBy"), watchers...), nil)
	for _, restarter := range restarters {
		startsWithKubelet := slices.ContainsFunc(started, func(shown properties) bool {
			return shown["Id"] == restarter["Id"]
		})
		if !restarter.isIdle() || startsWithKubelet {
			return restarter["Id"] + " starts kubelet on its own, so a trial could not keep it stopped", nil
		}
	}
	return "", err
}

// definitionPaths includes environment files and drop-in folders that do not exist yet, since a hook may make them.
func (c controller) definitionPaths(idle []manager.IdleService) ([]string, error) {
	isIdle := func(name string) bool {
		return slices.ContainsFunc(idle, func(service manager.IdleService) bool { return service.Name == name })
	}
	l, err := load(c.w.Target)
	if err != nil {
		return nil, err
	}
	paths := []string{path.Join(unit.AdminDir, unitName+".d"), path.Join("/run/systemd/system", unitName+".d")}
	for _, file := range l.EnvironmentFiles {
		paths = append(paths, file.Text)
	}
	// systemd makes these at a start, and does not remove them at a stop.
	for _, folder := range managedFolders(l.Service) {
		if !c.w.Files.Exists(folder.Text) {
			paths = append(paths, folder.Text)
		}
	}
	// A unit that runs only once must lose its marker along with its work, or it would never run on the node.
	for _, name := range l.listed(unit.PullingKeys...) {
		dependency, err := l.index.Load(name.Text)
		if err != nil {
			return nil, err
		}
		for _, condition := range dependency.Lists["Condition"] {
			if marker, isOnce := strings.CutPrefix(condition.Text, "PathExists=!"); isOnce && isIdle(name.Text) {
				paths = append(paths, marker)
			}
		}
	}
	return paths, nil
}
