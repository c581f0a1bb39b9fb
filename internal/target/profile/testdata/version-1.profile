{
"kubeletsvc_profile": 1,
"checksum": "sha256:68f9f0d7558ccde9543ce403f4e5a6b0c381c39d29fec164d4bdb4bbf7a52960",
"system": {"os":"windows","drive":"C:","search_path":["C:\\k"],"from_booted_guest":true,"follows_mounts":true,"service_manager":"nssm","blind_spots":[{"file":"C:\\a","reason":"A reason.","fix":"A fix.","unreadable":true}],"unchecked":["something"],"probe":{"flags_file":"C:\\flags.env","canary":{"argv":["--kubeletsvc-canary=CANARY"],"failure":"a failure"},"of_wrapper":true,"mangled":["--a=CANARY"],"own":{"argv":["--v=2"]}}},
"files": {
"C:\\": {"kind":"folder"},
"C:\\gone": {"kind":"absent"},
"C:\\k": {"kind":"folder","mode":"755","listed":true},
"C:\\k\\a.txt": {"kind":"file","text":"<a>\n"},
"C:\\k\\kubelet.exe": {"kind":"file","size":100,"answers":{"version":"v1.34.3"}},
"C:\\k\\link": {"kind":"link","target":"a.txt"},
"C:\\k\\locked": {"kind":"unread"},
"C:\\k\\pipe": {"kind":"special"},
"C:\\k\\start.ps1": {"kind":"file","base64":"//5hAA=="}
},
"settings": {
"key a": {"values":{"A":{"type":1,"text":"a"},"B":{"type":7,"list":["b"]},"C":{"type":4,"number":3}}},
"key b": {"unsupported":true},
"recovery kubelet": {"recovery":{"actions":[{"type":1,"delay_ns":1000000000}],"reset_seconds":60}},
"rights c:\\k": {"rights":{"protected":true,"entries":[{"deny":true,"flags":1,"mask":2,"sid":"S-1-1-0","administrator":true}],"owner":"S-1-1-0"}},
"service docker": {},
"service kubelet": {"service":{"bin_path":"C:\\k\\nssm.exe","display_name":"kubelet","start":2,"dependencies":["containerd"]}}
}
}
