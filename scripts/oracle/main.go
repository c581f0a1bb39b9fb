// Command oracle tells the tests of internal/template what Cluster API's own code makes of an input. It is a module of
// its own, because that code is far too large for the product.
//
// Each line of its input is a JSON list of objects, and it answers each with one line of JSON.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"sigs.k8s.io/cluster-api/feature"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	gates := map[string]bool{"ClusterTopology": true, "MachinePool": true, "KubeadmBootstrapFormatIgnition": true}
	if err := feature.MutableGates.SetFromMap(gates); err != nil {
		return err
	}
	admitters, err := readCRD()
	if err != nil {
		return err
	}
	input := json.NewDecoder(os.Stdin)
	for {
		var objects []json.RawMessage
		if err := input.Decode(&objects); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var answer any = "admitted"
		if len(objects) == 1 {
			err = admit(admitters, objects[0])
		} else {
			answer, err = patchPools(objects[0], objects[1], objects[2])
		}
		if err != nil {
			log.Print(err)
			answer = "refused"
		}
		if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
			return err
		}
	}
}
